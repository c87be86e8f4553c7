"""The whole job in one call."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from docclust._base.parameters import as_generator, check_int
from docclust._base.progress import Progress, reporting
from docclust._base.threads import Runner
from docclust._base.types import Matrix, Seed
from docclust.clustering.encoding import encode_corpus
from docclust.clustering.options import Options
from docclust.clustering.result import Clustering, check_cluster_count, fit_clustering
from docclust.clustering.seeding import check_seeds, reseeded, seeded
from docclust.clustering.updating import refit
from docclust.text.corpus import Corpus, read_corpus
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents
from docclust.text.embedder import EncoderLike, as_encoder
from docclust.text.stop_words import StopWords


def cluster(
    documents: Documents,
    n_clusters: int | None = None,
    *,
    resolution: float = 1.0,
    outliers: bool = True,
    encoder: EncoderLike = None,
    seeds: Mapping[str, Iterable[str]] | None = None,
    titles: Documents | None = None,
    terms: Iterable[str] | None = None,
    vectors: Matrix = None,
    stop_words: StopWords = (),
    clean: bool = True,
    vectorizer: TermCounter | None = None,
    init: Clustering | None = None,
    min_size: int = 1,
    max_size: int | None = None,
    word_weight: float | None = None,
    random_state: Seed = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Clustering:
    """Group documents by subject, and name the groups.

    Time and memory are linear in the text: the search runs on a sample, and then every document is assigned.
    No document is dropped. One that fits no cluster gets label -1. Near-copies count little and share
    a label, so with too few distinct documents there are fewer clusters, and a warning.

    Parameters
    ----------
    documents : iterable or column of texts, lists of tokens, or a count matrix of shape (n, n_terms)
        Read once. A missing text is an empty document.
    n_clusters : int, optional
        By default it follows the data, up to a few thousand, and `Clustering.choice` has the evidence.
    resolution : float
        Without `n_clusters`, a larger value gives more and finer clusters, and a smaller one broader ones.
    outliers : bool
        Whether a document that fits no cluster gets -1, in `labels` and in `predict`. With False, every
        document that shares a term with a cluster is placed.
    encoder : True, str, path, Encoder or callable, optional
        Cluster on sentence embeddings too: from the default model, a model on the Hugging Face Hub or in a
        folder, or any function from a list of texts to vectors. New documents then need no `vectors`. Of
        over 20,000 distinct texts only a sample is encoded, and the others' vectors are estimated from
        their words. By default it is the encoder of `init`, if that has one. False turns that off.
    seeds : dict from name to texts, optional
        Themes that you know, each with a few examples or keywords. Their clusters come first, keep these
        names, and count toward `n_clusters`. The rest are still discovered.
    titles : n texts, optional
        Shown for the clusters' central documents. They are not clustered on.
    terms : n_terms strings, optional
        The names of a count matrix's columns.
    vectors : array of shape (n, width), optional
        Embeddings, to cluster on together with the words. Names still come from the text. With an
        `encoder`, they must be its own, and it then encodes only new documents.
    stop_words : iterable of str
        Words to leave out, beside the function words of each document's language.
    clean : bool
        Whether to ignore markup, links, addresses, boilerplate and non-answers such as "n/a".
    vectorizer : TermCounter or Vectorizer, optional
        Settings for finding terms; it is not changed. A Vectorizer's weights are used wherever
        documents are compared by cosine.
    init : Clustering, optional
        An earlier result to start from. Its ids, seeds, moves and given names carry over, and a document
        that it had changes cluster only if new documents, or another `n_clusters`, give a reason.
    min_size, max_size : int, optional
        Limits on the size of every cluster, also in a later scatter. To meet them, documents that fit
        another cluster almost as well are moved, so their labels may differ from `predict` and from those of
        their copies.
    word_weight : float, optional
        With embeddings, the words' share of the similarity is w² / (1 + w²): none for 0, and half for 1.
        By default the two count alike, and embeddings that disagree with the words count less.
    random_state : int, RandomState, Generator or None
        The same seed gives the same result at any thread count.
    n_threads : int, optional
        By default, the processors that this process may use.
    progress : bool or callable
        True shows bars; a callable gets (stage, done, total).

    Returns
    -------
    Clustering
        The named clusters, and a label for each document.

    Examples
    --------
    >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price", None], 2)
    >>> result.labels.tolist(), [c.terms[0] for c in result.clusters]
    ([0, 0, 1, 1, -1], ['cat', 'bond'])
    """
    if n_clusters is not None:
        n_clusters = check_int("n_clusters", n_clusters, 1)
    if init is not None and not isinstance(init, Clustering):
        raise TypeError(f"init must be an earlier result of cluster(); got {type(init).__name__}.")
    options = Options.checked(resolution, outliers, min_size, max_size, word_weight)
    themes = check_seeds(seeds, n_clusters, options)
    encode = as_encoder(encoder)
    rng = as_generator(random_state)
    seed = int(rng.integers(2**31))
    with Runner(n_threads) as runner, reporting(progress) as report:
        corpus = read_corpus(
            documents,
            runner,
            titles=titles,
            terms=terms,
            vectors=vectors,
            stop_words=stop_words,
            clean=clean,
            vectorizer=vectorizer,
            report=report,
        )
        inherited = init._featurizer.embedder if init is not None and encoder is None else None
        if inherited is not None and vectors is None and corpus.texts is not None:
            encode = inherited.encoder
        if encode is not None:
            corpus, options = encode_corpus(corpus, encode, options, runner, report)
        if corpus.vectors is None:
            _require_words(corpus, runner)
        if init is None:
            result = fit_clustering(
                corpus,
                n_clusters,
                rng,
                runner,
                seed=seed,
                n_threads=n_threads,
                options=options,
                report=report,
            )
            return seeded(result, themes, n_clusters, runner) if themes else result
        check_cluster_count(n_clusters, corpus)
        result = refit(replace(init, _n_threads=n_threads), corpus, n_clusters, options, seed, runner, report)
        return reseeded(result, themes, n_clusters, runner) if themes else result


def _require_words(corpus: Corpus, runner: Runner) -> None:
    """Words that no two documents share give an answer, all -1. No words at all are a mistake."""
    counts, counter = corpus.counts, corpus.featurizer.counter
    if not len(counts.data) and counter is not None and corpus.texts is not None:
        every_word = type(counter)(**counter.get_params()).set_params(min_df=1)
        counts = read_corpus(corpus.texts, runner, clean=False, vectorizer=every_word).counts
    if not len(counts.data):
        raise ValueError(
            f"There is nothing to cluster: all {counts.n_rows} documents are empty, non-answers "
            "or only stop words."
        )

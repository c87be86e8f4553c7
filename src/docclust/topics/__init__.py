"""Topic models, LSA and Naive Bayes."""

from docclust.topics.admixture import WordTopics
from docclust.topics.ctm import CTM
from docclust.topics.lda import LDA
from docclust.topics.lsa import LSA
from docclust.topics.naive_bayes import NaiveBayes
from docclust.topics.plsi import PLSI
from docclust.topics.unigram import Unigram, UnigramMixture

__all__ = ["CTM", "LDA", "LSA", "PLSI", "NaiveBayes", "Unigram", "UnigramMixture", "WordTopics"]

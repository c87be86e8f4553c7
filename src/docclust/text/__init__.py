"""Text to vectors."""

from docclust.text.counter import TermCounter
from docclust.text.encoder import Encoder
from docclust.text.vectorizer import Vectorizer
from docclust.text.weighter import TermWeighter

__all__ = ["Encoder", "TermCounter", "TermWeighter", "Vectorizer"]

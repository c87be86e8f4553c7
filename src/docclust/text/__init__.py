"""Text to vectors."""

from docclust.text.counter import TermCounter
from docclust.text.vectorizer import Vectorizer
from docclust.text.weighter import TermWeighter

__all__ = ["TermCounter", "TermWeighter", "Vectorizer"]

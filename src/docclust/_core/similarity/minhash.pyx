"""MinHash (Broder, 1997) with banding, which proposes pairs of similar sets, and their verification."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.bits cimport popcount
from docclust._core.simd.cpu cimport prefetch, void_avx2

import numpy as np

cdef enum:
    # The hash functions of a signature.
    SIGNATURE_SIZE = 64
    # The 64-bit words of a set's bitmap. They tell apart sets of up to several hundred items.
    BITMAP_SIZE = 16
    # A bucket lists only its first leaders, so that the work for a document is bounded.
    BUCKET_CAPACITY = 32
    # Memory is prefetched this many documents ahead.
    LOOKAHEAD = 16

N_HASHES = SIGNATURE_SIZE
N_BITMAP_WORDS = BITMAP_SIZE


cdef inline uint32_t _mix(uint32_t state) noexcept nogil:
    """The finaliser of MurmurHash3 (Appleby, 2011)."""
    state = (state ^ state >> 16) * 0x85EBCA6BU
    state = (state ^ state >> 13) * 0xC2B2AE35U
    return state ^ state >> 16


cdef inline void _minima(const int32_t* items, Py_ssize_t size, const uint32_t* multipliers,
                         uint32_t* minima_out, uint32_t* total_out, uint64_t* bitmap_out) noexcept nogil:
    """Hash function i is the product with multipliers[i]. The total is a hash of all the items."""
    cdef uint32_t minima[SIGNATURE_SIZE]
    cdef uint32_t item, total = 0
    cdef Py_ssize_t at, i
    memset(bitmap_out, 0, 8 * BITMAP_SIZE)
    for i in range(SIGNATURE_SIZE):
        minima[i] = 0xFFFFFFFFU
    for at in range(size):
        item = _mix(~items[at])  # unmixed, term 0 would be the minimum of every function
        total += item
        bitmap_out[item >> 6 & BITMAP_SIZE - 1] |= <uint64_t>1 << (item & 63)
        for i in range(SIGNATURE_SIZE):
            minima[i] = min(minima[i], <uint32_t>(item * multipliers[i]))
    for i in range(SIGNATURE_SIZE):
        minima_out[i] = _mix(minima[i] + <uint32_t>i)
    total_out[0] = total


cdef void_avx2 _minima_avx2(const int32_t* items, Py_ssize_t size, const uint32_t* multipliers,
                            uint32_t* minima_out, uint32_t* total_out, uint64_t* bitmap_out) noexcept nogil:
    _minima(items, size, multipliers, minima_out, total_out, bitmap_out)


def sketch(const int32_t[::1] items, const int64_t[::1] indptr, Py_ssize_t band_size,
           uint64_t[:, ::1] bitmaps_out, int32_t[:, :] keys_out):
    """Write each set's bitmap, in which every item sets one bit, and its keys.

    keys_out[0] is a hash of the whole set, and each further row is a hash of one band of minima.
    """
    cdef uint32_t multipliers[SIGNATURE_SIZE]
    cdef uint32_t minima[SIGNATURE_SIZE]
    cdef uint32_t key
    cdef Py_ssize_t doc, band, i, size
    cdef const int32_t* first
    cdef const int32_t* all_items = &items[0] if items.shape[0] else NULL
    with nogil:
        for i in range(SIGNATURE_SIZE):
            multipliers[i] = _mix(<uint32_t>i + 1) | 1
        for doc in range(indptr.shape[0] - 1):
            first, size = all_items + indptr[doc], indptr[doc + 1] - indptr[doc]
            if cpu.avx2:
                _minima_avx2(first, size, multipliers, minima, &key, &bitmaps_out[doc, 0])
            else:
                _minima(first, size, multipliers, minima, &key, &bitmaps_out[doc, 0])
            keys_out[0, doc] = <int32_t>key
            for band in range(keys_out.shape[0] - 1):
                key = 0
                for i in range(band * band_size, (band + 1) * band_size):
                    key += minima[i]
                keys_out[band + 1, doc] = <int32_t>key


cdef Py_ssize_t _table_size(Py_ssize_t count) noexcept nogil:
    """A power of two that leaves a hash table of `count` keys at most a quarter full."""
    cdef Py_ssize_t size = 16
    while size < 4 * count:
        size *= 2
    return size


def link_equal_keys(const int32_t[::1] keys):
    """Return, for each of these well-mixed keys, the position of the last equal key before it, or -1."""
    cdef Py_ssize_t doc, count = keys.shape[0]
    cdef uint64_t slot, mask = _table_size(count) - 1
    cdef int32_t[::1] table = np.full(mask + 1, -1, np.int32)
    links = np.empty(count, np.int32)
    cdef int32_t[::1] out = links
    with nogil:
        for doc in range(count):
            prefetch(&table[<uint32_t>keys[min(doc + LOOKAHEAD, count - 1)] & mask])
            slot = <uint32_t>keys[doc] & mask
            while table[slot] >= 0 and keys[table[slot]] != keys[doc]:
                slot = slot + 1 & mask
            out[doc] = table[slot]
            table[slot] = <int32_t>doc
    return links


cdef inline double _upper_bound(const uint64_t* first, const uint64_t* second,
                                Py_ssize_t n_items) noexcept nogil:
    """The most Jaccard similarity that two sets with these bitmaps, and `n_items` together, can have.

    A bit that only one has stands for an item that only one has (the bitmap filter of Sandes et al., 2020).
    """
    cdef Py_ssize_t i, n_unshared = 0
    for i in range(BITMAP_SIZE):
        n_unshared += popcount(first[i] ^ second[i])
    return <double>(n_items - n_unshared) / (n_items + n_unshared) if n_unshared else 1


def has_candidate(const int64_t[::1] sizes, const uint64_t[:, ::1] bitmaps, const int32_t[:, ::1] links,
                  double threshold):
    """Whether each set is at either end of a link between sets whose similarity may reach the threshold."""
    found = np.zeros(sizes.shape[0], np.uint8)
    cdef uint8_t[::1] out = found
    cdef Py_ssize_t band, doc, other
    with nogil:
        for band in range(links.shape[0]):
            for doc in range(links.shape[1]):
                other = links[band, doc]
                if other < 0:
                    continue
                if _upper_bound(&bitmaps[doc, 0], &bitmaps[other, 0], sizes[doc] + sizes[other]) >= threshold:
                    out[doc] = out[other] = True
    return found.view(np.bool_)


cdef struct ItemSet:
    int32_t* items
    Py_ssize_t size


@cython.final
cdef class LeaderClustering:
    """Hartigan's leader algorithm (1975): in order, a set joins the first similar leader, or becomes one.

    `blocks` holds the sets as (items, indptr) pairs. `links` is `link_equal_keys` of each row of the keys of
    `sketch`. Both are overwritten.
    """

    cdef readonly object leaders
    cdef object blocks
    cdef int64_t[::1] _leaders, set_memory
    cdef ItemSet* sets
    cdef const uint64_t[:, ::1] bitmaps
    # Once a document has been seen, its link in a band leads to the bucket's last listed leader before it.
    cdef int32_t[:, ::1] links
    cdef uint8_t[:, ::1] is_listed
    cdef uint8_t[::1] is_distinct  # whether the set has been freed of repeats
    cdef int32_t[::1] last_proposed  # the last document for which this leader was a candidate
    cdef int64_t[::1] table  # a hash table of the items of document `loaded`; -1 when free
    cdef uint64_t mask
    cdef Py_ssize_t loaded
    cdef double threshold

    def __init__(self, list blocks, const uint64_t[:, ::1] bitmaps, int32_t[:, ::1] links, double threshold):
        cdef Py_ssize_t row, doc = 0, largest = 0, count = bitmaps.shape[0]
        cdef int32_t[::1] items
        cdef const int64_t[::1] indptr
        cdef int32_t* first
        self.blocks, self.bitmaps, self.links = blocks, bitmaps, links
        self.threshold, self.loaded = threshold, -1
        self.set_memory = np.empty(2 * count + 1, np.int64)
        self.sets = <ItemSet*>&self.set_memory[0]
        for items, indptr in blocks:
            first = &items[0] if items.shape[0] else NULL
            for row in range(indptr.shape[0] - 1):
                self.sets[doc] = ItemSet(first + indptr[row], indptr[row + 1] - indptr[row])
                largest = max(largest, self.sets[doc].size)
                doc += 1
        self._leaders = self.leaders = np.arange(count, dtype=np.int64)
        self.is_listed = np.zeros((links.shape[0], count), np.uint8)
        self.is_distinct = np.zeros(count, np.uint8)
        self.last_proposed = np.full(count, -1, np.int32)
        self.table = np.empty(_table_size(largest), np.int64)

    def assign(self, Py_ssize_t start, Py_ssize_t stop):
        """Find the leaders of documents [start, stop), after those of all earlier ones."""
        cdef Py_ssize_t doc
        with nogil:
            for doc in range(start, stop):
                self._prefetch_candidates(min(doc + LOOKAHEAD, stop - 1))
                self._assign(doc)

    cdef inline void _prefetch_candidates(self, Py_ssize_t doc) noexcept nogil:
        cdef Py_ssize_t band, other
        for band in range(1, self.links.shape[0]):
            other = self.links[band, doc]
            if other >= 0:
                prefetch(&self.links[band, other])
                prefetch(&self.is_listed[band, other])
                prefetch(&self.last_proposed[other])
                prefetch(self.sets + other)
                prefetch(&self.bitmaps[other, 0])
                prefetch(&self.bitmaps[other, BITMAP_SIZE - 1])

    cdef void _assign(self, Py_ssize_t doc) noexcept nogil:
        cdef Py_ssize_t band, other, n_listed, leader = doc
        for band in range(1, self.links.shape[0]):
            other = self.links[band, doc]
            if other >= 0 and not self.is_listed[band, other]:
                self.links[band, doc] = self.links[band, other]
        if self.sets[doc].size == 0:
            return
        # An exact copy follows the copy before it, however full the buckets are.
        other = self.links[0, doc]
        if other >= 0 and self._is_similar(doc, self._leaders[other]):
            self._leaders[doc] = self._leaders[other]
            return
        for band in range(1, self.links.shape[0]):
            other, n_listed = self.links[band, doc], 0
            while other >= 0:
                if other < leader and self.last_proposed[other] != doc:
                    self.last_proposed[other] = <int32_t>doc
                    if self._is_similar(doc, other):
                        leader = other
                other = self.links[band, other]
                n_listed += 1
            self.is_listed[band, doc] = n_listed < BUCKET_CAPACITY
        self._leaders[doc] = leader
        if leader != doc:
            for band in range(1, self.links.shape[0]):
                self.is_listed[band, doc] = False

    cdef bint _is_similar(self, Py_ssize_t doc, Py_ssize_t other) noexcept nogil:
        """Whether the Jaccard similarity of the two sets reaches the threshold."""
        cdef ItemSet* first = self.sets + doc
        cdef ItemSet* second = self.sets + other
        cdef Py_ssize_t at, n_union
        cdef Py_ssize_t n_items = first.size + second.size
        if _upper_bound(&self.bitmaps[doc, 0], &self.bitmaps[other, 0], n_items) < self.threshold:
            return False
        if first.size == second.size and memcmp(first.items, second.items, 4 * first.size) == 0:
            return True
        if not self.is_distinct[other]:
            self._load(other)
        if self.loaded != doc:
            self._load(doc)
        n_union = first.size
        for at in range(second.size):
            if self.table[self._slot(second.items[at])] < 0:
                n_union += 1
                # The intersection could be this large only if all the remaining items were shared.
                if <double>(first.size + second.size - n_union) / n_union < self.threshold:
                    return False
        return <double>(first.size + second.size - n_union) / n_union >= self.threshold

    cdef void _load(self, Py_ssize_t doc) noexcept nogil:
        """Put the set's items in the table, and drop its repeats."""
        cdef ItemSet* own = self.sets + doc
        cdef Py_ssize_t at, slot, n_distinct = 0
        self.mask = _table_size(own.size) - 1
        memset(&self.table[0], 0xFF, 8 * (self.mask + 1))
        for at in range(own.size):
            slot = self._slot(own.items[at])
            if self.table[slot] < 0:
                self.table[slot] = <uint32_t>own.items[at]
                own.items[n_distinct] = own.items[at]
                n_distinct += 1
        own.size, self.loaded = n_distinct, doc
        self.is_distinct[doc] = True

    cdef inline Py_ssize_t _slot(self, uint32_t item) noexcept nogil:
        """The slot that holds the item, or the free one where it belongs."""
        cdef uint64_t slot = item & self.mask
        while self.table[slot] >= 0 and self.table[slot] != item:
            slot = slot + 1 & self.mask
        return slot

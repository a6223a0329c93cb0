"""A simulated GPU node.

Every start loads main, cache and namespace, so these import little. The rest
is loaded only to build a node that is not in the cache.
"""

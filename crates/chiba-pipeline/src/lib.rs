//! Internal: the per-SCC queries, the hook engine and the scheduler.

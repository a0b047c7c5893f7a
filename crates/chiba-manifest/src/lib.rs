//! Internal: Chiba package manifests and plugin order.

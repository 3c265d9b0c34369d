//! Manifests, config, grants and trust.

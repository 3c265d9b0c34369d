//! Refuses commands that hurt a shared Docker host or git history.

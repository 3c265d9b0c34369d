//! Loads mods into sandboxes and sends events through them.

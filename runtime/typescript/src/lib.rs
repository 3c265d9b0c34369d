//! Reads a mod in Claude Code's TypeScript format. It runs none of the mod's code.

//! The interactive terminal. It draws state and sends input, and holds no agent logic.

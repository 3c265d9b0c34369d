//! The component that runs TypeScript mods: a guest like any other, with Boa inside.

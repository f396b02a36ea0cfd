//! Named benchmarks, presets and saved runs.

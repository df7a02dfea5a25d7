//! The numerical core of mixlasso: penalised regression paths and mixture EM.

pub mod mixture;

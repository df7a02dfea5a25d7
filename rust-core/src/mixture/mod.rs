//! Finite mixtures fitted by EM.

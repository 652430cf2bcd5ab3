//! An ordering backend for flash sales.

//! Planning and locking over partitions, simulated.

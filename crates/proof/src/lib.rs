//! Scripts that check a scenario on a server, and the accuracy table.

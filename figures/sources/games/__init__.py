"""Results between players: tables and PGN."""

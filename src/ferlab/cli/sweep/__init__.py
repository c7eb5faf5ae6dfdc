"""`ferlab train -m`. The sweep's own process only plans, waits and shows: torch runs in processes that it starts."""

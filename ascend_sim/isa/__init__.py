"""Instructions, the `Program` they form, and the untimed walk across its cores."""

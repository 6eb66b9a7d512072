"""`edged demo`: the whole product in one process, with a gallery and a broker that last only as long."""

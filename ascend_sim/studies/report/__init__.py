"""The HTML report: one `page` of tables and `charts`, for one result or several."""

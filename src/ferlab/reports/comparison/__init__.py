"""`ferlab report`: from any set of run folders to tables that can be published.

trials -> studies (with their axes) -> findings (rows, bootstrap) -> tables, figures -> sections -> outputs
"""

"""`ferlab report`: from any set of run folders to tables that can be published.

trials -> studies (with their axes) -> findings (evidence, bootstrap) -> tables, figures -> sections -> outputs
"""

"""The privacy suite: it judges a service's API for access and deletion requests."""

from stationcheck.engine.authoring.installed import OwnTable, SuiteEntry

ENTRY = SuiteEntry(
    __name__,
    subject="service",
    tables=(
        OwnTable("stores", "store", "search this store."),
        OwnTable("members", "member", "your name for a member."),
        OwnTable("workbench", "workbench", "a control or words of your page."),
    ),
    serve_tables=(OwnTable("stores", "store", "its database, cache or objects, by URL."),),
)

tumble_library(stream SOURCES budget.c census.c edition.c ledger.c poses.c status.c stream.c terms.c view.c USES tumble_host)

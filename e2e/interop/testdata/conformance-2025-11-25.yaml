# The scenarios that must fail. The suite fails if one of them passes.
server:
  # Servers' log messages are not relayed: they name no request, so a shared
  # server's could not be kept to one caller. The capability is not declared.
  - logging-set-level
  - tools-call-with-logging
  # vocerod declares neither sampling nor elicitation to a server, as a
  # conversation has no way to answer them.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # The front door keeps nothing for a session, so no subscription to a single
  # resource. The capability is not declared.
  - resources-subscribe
  - resources-unsubscribe

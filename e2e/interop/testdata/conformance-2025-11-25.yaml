# The scenarios that must fail. The suite fails if one of them passes.
server:
  # Servers' log messages are not relayed: they name no request, so a shared
  # server's could not be kept to one caller. The capability is not declared.
  - logging-set-level
  - tools-call-with-logging
  # Sampling and elicitation are relayed only in revision 2026-07-28. Before it, an
  # answer had to find its way back to one session on one node.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums

# The scenarios that must fail. The suite fails if one of them passes. It also
# runs those of the tasks extension, which vocerod lacks, and does not count them.
server:
  # A server's requests for input (elicitation, sampling, roots) are not relayed,
  # as a conversation has no way to answer them. The call fails and says so.
  - input-required-result-basic-elicitation
  - input-required-result-basic-list-roots
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params
  - input-required-result-missing-input-response
  - input-required-result-multi-round
  - input-required-result-multiple-input-requests
  - input-required-result-non-tool-request
  - input-required-result-request-state
  - input-required-result-result-type
  - input-required-result-tampered-state

# The scenarios that must fail. The suite fails if one of them passes. It also
# runs those of the tasks extension, which vocerod lacks, and does not count them.
server: []

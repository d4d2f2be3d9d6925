# Faults in the reference Station that no case notices, and why none has to.
# `python benchmarks/mechanical.py` prints the id of each survivor that is missing here.
#
#   - kind: no visible effect    # or: lawful, outside our clauses
#     why: One sentence, which holds for all of these.
#     faults:
#       - "module:Class.method:operator:source text"
format: 1
reasons: []

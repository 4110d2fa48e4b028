----------------------- MODULE AuthorizationWitnesses -----------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Authorization

Refused(op) == step'.do = "Begin" /\ step'.op = op /\ ~step'.ok
EndsSessions == step'.do = "Commit" /\ step'.op # "Close" /\ AllSessions(db') < AllSessions(db)

GrantsKeepI6Witness == Refused("Grant") /\ db.grants # {}
OnlyHolderHasSessionsWitness == EndsSessions /\ step'.op = "Declare"
SessionsHaveRightsWitness == EndsSessions /\ db.sessions["alice"] # db'.sessions["alice"]
UniqueSessionUsersWitness == Refused("Assign") /\ \E i \in DOMAIN db.users : db.users[i].name = step'.name /\ ~db.users[i].live
WithinLimitsWitness == Refused("Open") /\ step'.rule = 10
StepUpOnceWitness == Refused("Open") /\ step'.rule = 5 /\ db.spent > 0
CodeOnceWitness == Refused("Pair")
=============================================================================

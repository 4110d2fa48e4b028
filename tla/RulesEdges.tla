----------------------------- MODULE RulesEdges -----------------------------
(* Every standing of Rules.tla, under every request that differs from a    *)
(* good one in at most two points. TLC prints each, for the Go tests.      *)
EXTENDS Rules, TLC

VARIABLES standing, step

Changes ==
  {[caller |-> "nobody"], [caller |-> "agent"], [stepUp |-> FALSE], [connected |-> FALSE], [profile |-> FALSE]}
  \cup [full : {"none", "person", "host"}] \cup [attach : {"foreign", "closed", "own", "quick"}]
Requests == {a @@ b @@ GoodRequest : a, b \in Changes}

Init ==
  /\ standing \in [owner : BOOLEAN, granted : BOOLEAN, assignee : BOOLEAN, serverHost : BOOLEAN, active : BOOLEAN,
                   holder : {"none", "self", "other"}, user : {"none", "reported", "unreported"}]
  /\ step = <<>>

Next == \E r \in Requests :
  step' = r @@ [rule |-> Authorize(standing, r), revoked |-> Revoked(standing)] /\ UNCHANGED standing

Spec == Init /\ [][Next]_<<standing, step>>

\* AUZ-19: no session is opened only to be revoked.
OpenedMayStay == \A r \in Requests : Authorize(standing, r) = 0 => Revoked(standing) = ""

\* AUZ-1 to AUZ-12, AUZ-14: all that an opening needs, whatever the order of the rules.
HasRights(s) ==
  /\ s.active /\ s.holder # "other" /\ s.user = "reported"
  /\ s.owner \/ (s.granted /\ s.assignee /\ ~s.serverHost)
OpensWithRights == [][step'.rule = 0 <=>
  /\ HasRights(standing) /\ step'.caller = "person" /\ step'.connected /\ step'.profile
  /\ \/ step'.attach = "no" /\ step'.stepUp /\ step'.full = "none"
     \/ step'.attach = "own" /\ step'.stepUp
     \/ step'.attach = "quick"]_<<standing, step>>

\* AUZ-3: somebody who has nothing to do with a host cannot tell it from one that does not exist.
HiddenFromStrangers == [][step'.caller = "person" /\ step'.attach \notin {"foreign", "closed"} =>
  (step'.rule = 3 <=> ~standing.owner /\ ~standing.granted /\ ~standing.assignee)]_<<standing, step>>

\* AUZ-19
StaysWithRights == Revoked(standing) = "" <=> HasRights(standing)

View == standing
PrintEdge == PrintT(<<standing, step', standing'>>)
=============================================================================

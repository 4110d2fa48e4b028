------------------------------- MODULE Rules -------------------------------
(* Who may open, and whose session may stay (spec/13), as functions of the *)
(* facts. A standing s is one person's on one host:                        *)
(*   owner, granted, assignee, serverHost, active    booleans              *)
(*   holder   of the host's personal LLM login: "none", "self" or "other"  *)
(*   user     their session user: "none", "reported" or "unreported"       *)
(* A request r has:                                                        *)
(*   caller   "nobody", "agent" or "person"                                *)
(*   stepUp, connected, profile                      booleans              *)
(*   full     the limit that is reached: "none", "person" or "host"        *)
(*   attach   "no" for an open; else the session is "foreign", "closed",   *)
(*            "own", or "quick": own, and inside the quick reattach window *)
EXTENDS Defences, Integers

SessionClosed == 13   \* LIF-10

Belongs(s) ==
  IF      s.serverHost /\ ~s.owner              THEN 6    \* AUZ-6
  ELSE IF ~s.owner /\ ~s.assignee               THEN 7    \* AUZ-7
  ELSE IF On("holder") /\ s.holder = "other"    THEN 8    \* AUZ-8
  ELSE IF s.user # "reported"                   THEN 9    \* AUZ-9
  ELSE 0

\* AUZ-13: the number of the first rule that refuses, or 0.
Authorize(s, r) ==
  IF      r.caller = "nobody"                   THEN 1    \* AUZ-1
  ELSE IF r.caller = "agent"                    THEN 2    \* AUZ-2
  ELSE IF r.attach = "foreign"                  THEN 3    \* AUZ-3
  ELSE IF r.attach = "closed"                   THEN SessionClosed
  ELSE IF ~(s.owner \/ s.granted \/ s.assignee) THEN 3
  ELSE IF ~(s.owner \/ s.granted)               THEN 4    \* AUZ-4
  ELSE IF ~r.stepUp /\ r.attach # "quick"       THEN 5    \* AUZ-5, AUZ-14
  ELSE IF Belongs(s) # 0                        THEN Belongs(s)
  ELSE IF r.attach = "no" /\ r.full # "none"    THEN 10   \* AUZ-10
  ELSE IF ~(s.active /\ r.connected)            THEN 11   \* AUZ-11
  ELSE IF ~r.profile                            THEN 12   \* AUZ-12
  ELSE 0

\* AUZ-19: why a running session must end, or "".
Revoked(s) ==
  IF      ~s.active               THEN "host_disabled"
  ELSE IF ~(s.owner \/ s.granted) THEN "access_revoked"
  ELSE IF Belongs(s) = 8          THEN "i6_violation"
  ELSE IF Belongs(s) # 0          THEN "access_revoked"
  ELSE ""

\* AUZ-16: a personal host carries no grant but one to its holder in person.
I6(holder, grants) == holder = "none" \/ grants \subseteq {holder}

GoodRequest == [caller |-> "person", stepUp |-> TRUE, connected |-> TRUE, profile |-> TRUE,
                full |-> "none", attach |-> "no"]
=============================================================================

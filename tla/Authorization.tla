--------------------------- MODULE Authorization ---------------------------
(* The rights on one host, changed by transactions on several nodes. A     *)
(* transaction takes the write lock, reads and decides (Begin), and later  *)
(* writes (Commit). Without the lock, another can come between the two.    *)
(*                                                                         *)
(* Olga is an owner, Alice is not, and Alice may be in the group "team".   *)
EXTENDS Rules, Sequences, FiniteSets, TLC

CONSTANTS
  Nodes,
  Kinds,      \* the operations of this instance; what they need and cannot make is there from the start
  PerPerson, PerHost

VARIABLES
  db,
  tx,         \* for each node, the operation that it has decided on, or Idle
  step        \* the last step, for people and for the Go tests; no part of View

View == <<db, tx>>

People == {"olga", "alice"}
Names  == {"u1", "u2", "u3"}
Idle   == [op |-> "none"]
MaxStepUps == 2

Init ==
  /\ db = [holder   |-> "none",     \* of a personal LLM login
           grants   |-> IF "Grant" \in Kinds THEN {} ELSE {"alice"},
           team     |-> {},
           assignee |-> "alice",
           \* Every assignment of a session user that there has ever been.
           users    |-> IF "Assign" \in Kinds THEN <<>>
                        ELSE <<[who |-> "olga", name |-> "u1", live |-> TRUE],
                               [who |-> "alice", name |-> "u2", live |-> TRUE]>>,
           \* The session user of each session that is not closed.
           sessions |-> [p \in People |-> <<>>],
           stepUps  |-> IF "StepUp" \in Kinds THEN {} ELSE People,
           code     |-> "unused",
           \* History: step-ups made and spent, and hosts that paired with the code.
           made |-> 0, spent |-> 0, paired |-> 0]
  /\ tx = [n \in Nodes |-> Idle]
  /\ step = [do |-> "Init"]

Operations == {o \in
  [op : {"Open", "Close", "StepUp", "Unassign"}, who : People]
  \cup [op : {"Grant", "Revoke"}, who : People \cup {"team"}]
  \cup [op : {"Declare", "SetAssignee"}, who : People \cup {"none"}]
  \cup [op : {"Join", "Leave"}, who : {"alice"}]
  \cup [op : {"Assign"}, who : People, name : Names]
  \cup [op : {"Pair"}] : o.op \in Kinds}

-----------------------------------------------------------------------------
(* The facts that Rules.tla decides on.                                    *)

Live(d, p) == {i \in DOMAIN d.users : d.users[i].live /\ d.users[i].who = p}
UserOf(d, p) == IF Live(d, p) = {} THEN "" ELSE d.users[CHOOSE i \in Live(d, p) : TRUE].name
AllSessions(d) == Len(d.sessions["olga"]) + Len(d.sessions["alice"])

Standing(d, p) ==
  [owner |-> p = "olga", assignee |-> d.assignee = p, serverHost |-> FALSE, active |-> TRUE,
   granted |-> p \in d.grants \/ ("team" \in d.grants /\ p \in d.team),             \* AUZ-18
   holder |-> IF d.holder = "none" THEN "none" ELSE IF d.holder = p THEN "self" ELSE "other",
   user |-> IF UserOf(d, p) = "" THEN "none" ELSE "reported"]

Request(d, p) ==
  [GoodRequest EXCEPT !.stepUp = p \in d.stepUps,
                      !.full = IF Len(d.sessions[p]) >= PerPerson THEN "person"
                               ELSE IF AllSessions(d) >= PerHost THEN "host" ELSE "none"]

-----------------------------------------------------------------------------
(* What an operation writes, and whether it may.                           *)

Write(d, o) ==
  CASE o.op = "Open" ->                                                            \* AUZ-15
         LET opened == [d EXCEPT !.sessions[o.who] = Append(@, UserOf(d, o.who))] IN
         IF "StepUp" \in Kinds THEN [opened EXCEPT !.stepUps = @ \ {o.who}, !.spent = @ + 1] ELSE opened
    [] o.op = "Close"       -> [d EXCEPT !.sessions[o.who] = IF @ = <<>> THEN @ ELSE Tail(@)]
    [] o.op = "StepUp"      -> [d EXCEPT !.stepUps = @ \cup {o.who}, !.made = @ + 1]
    [] o.op = "Grant"       -> [d EXCEPT !.grants = @ \cup {o.who}]
    [] o.op = "Revoke"      -> [d EXCEPT !.grants = @ \ {o.who}]
    [] o.op = "Declare"     -> [d EXCEPT !.holder = o.who]
    [] o.op = "SetAssignee" -> [d EXCEPT !.assignee = o.who]
    [] o.op = "Join"        -> [d EXCEPT !.team = @ \cup {o.who}]
    [] o.op = "Leave"       -> [d EXCEPT !.team = @ \ {o.who}]
    [] o.op = "Assign"      -> [d EXCEPT !.users = Append(@, [who |-> o.who, name |-> o.name, live |-> TRUE])]
    [] o.op = "Unassign"    -> [d EXCEPT !.users = [i \in DOMAIN @ |-> [@[i] EXCEPT !.live = @ /\ i \notin Live(d, o.who)]]]
    [] o.op = "Pair"        -> [d EXCEPT !.code = "used", !.paired = @ + 1]

Rule(d, o) == IF o.op = "Open" THEN Authorize(Standing(d, o.who), Request(d, o.who)) ELSE 0

Allowed(d, o) ==
  CASE o.op = "Open" -> Rule(d, o) = 0
    [] o.op \in {"Grant", "Declare"} -> On("i6") => I6(Write(d, o).holder, Write(d, o).grants)
    [] o.op = "Assign" ->                                                          \* AUZ-17
         /\ Live(d, o.who) = {}
         /\ \A i \in DOMAIN d.users : d.users[i].name = o.name => ~On("name_history") /\ ~d.users[i].live
    [] o.op = "Pair"   -> d.code = "unused"                                        \* LIF-3
    [] o.op = "StepUp" -> d.made < MaxStepUps
    [] OTHER -> TRUE

\* AUZ-19: every change of rights ends, in the same transaction, the sessions that it leaves without.
Reevaluate(d) ==
  [d EXCEPT !.sessions = [p \in People |->
     SelectSeq(@[p], LAMBDA name : Revoked(Standing(d, p)) = "" /\ name = UserOf(d, p))]]

Begin(n, o) ==
  /\ tx[n] = Idle
  /\ On("lock") => \A m \in Nodes : tx[m] = Idle                                   \* AUZ-21
  /\ tx' = IF Allowed(db, o) THEN [tx EXCEPT ![n] = o] ELSE tx
  /\ step' = [do |-> "Begin", node |-> n, ok |-> Allowed(db, o), rule |-> Rule(db, o)] @@ o
  /\ UNCHANGED db

Commit(n) ==
  /\ tx[n] # Idle /\ tx' = [tx EXCEPT ![n] = Idle]
  /\ db' = IF tx[n].op # "Open" /\ On("reevaluate") THEN Reevaluate(Write(db, tx[n])) ELSE Write(db, tx[n])
  /\ step' = [do |-> "Commit", node |-> n] @@ tx[n]

Next == \E n \in Nodes : Commit(n) \/ \E o \in Operations : Begin(n, o)

Spec == Init /\ [][Next]_<<View, step>>

-----------------------------------------------------------------------------
(* Properties.                                                             *)

\* AUZ-16
GrantsKeepI6 == db.holder # "none" => \A g \in db.grants : g = db.holder

\* AUZ-8, AUZ-16: what I6 is for. It binds owners too.
OnlyHolderHasSessions == \A p \in People : db.holder \notin {"none", p} => db.sessions[p] = <<>>

\* AUZ-4, AUZ-7, AUZ-9, AUZ-19
SessionsHaveRights ==
  /\ db.sessions["alice"] # <<>> => db.assignee = "alice" /\ Standing(db, "alice").granted
  /\ \A p \in People : \A i \in DOMAIN db.sessions[p] : db.sessions[p][i] = UserOf(db, p) /\ UserOf(db, p) # ""

\* AUZ-17: a name serves one assignment, ever, and a person has one at a time.
UniqueSessionUsers ==
  /\ \A i, j \in DOMAIN db.users : db.users[i].name = db.users[j].name => i = j
  /\ \A p \in People : Cardinality(Live(db, p)) <= 1

\* AUZ-10
WithinLimits == AllSessions(db) <= PerHost /\ \A p \in People : Len(db.sessions[p]) <= PerPerson

\* AUZ-15
StepUpOnce == db.spent <= db.made

\* LIF-3
CodeOnce == db.paired <= 1

\* For the Go tests. Which node took a step makes no difference to them.
Node == [limits |-> <<PerPerson, PerHost>>] @@ db
PrintEdge == PrintT(<<Node, [node |-> ""] @@ step', Node'>>)
=============================================================================

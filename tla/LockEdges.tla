----------------------------- MODULE LockEdges -----------------------------
(* Every trust that a few statements can come to, and in it every one of   *)
(* those statements, openings with at most one fault, and session grants.  *)
(* TLC prints each, for the Go tests. Logs that come to the same are one   *)
(* state, so a step gives its place in the log relative to the head.       *)
EXTENDS LockTrust, TLC

VARIABLES trust, step

Device(accounts, exp) == [kind |-> "sign_device", code |-> "alice", sub |-> "alice", accounts |-> accounts, exp |-> exp]
Host(name, id, key, exposed) == [kind |-> "sign_host", name |-> name, id |-> id, key |-> key, exp |-> 1, exposed |-> exposed]

ActsOfBoth == [kind : {"add_key", "remove_key"}, code : {"k1", "k2"}] \cup {
  Device(<<[osu |-> "ada", host |-> "h1"], [osu |-> "bob", host |-> none]>>, 1), Host("h1", "h1", "h1", FALSE)}
Acts(key) == ActsOfBoth \cup IF key = "k2" THEN {} ELSE {
  Device(<<[osu |-> "ada", host |-> "h2"]>>, 2), [kind |-> "revoke_device", code |-> "alice"],
  Host("h1", "h1", "h2", TRUE), Host("h2", "h2", "h1", FALSE), Host("h2", "h1", "h2", FALSE),
  [kind |-> "revoke_host", name |-> "h1"], [kind |-> "revoke_host", name |-> "h2"]}

Right == [genuine |-> TRUE, ahead |-> 0, branch |-> FALSE]
Faults == {[genuine |-> FALSE], [ahead |-> 1], [branch |-> TRUE]}

\* The first statement has no prev, so a wrong place there is a fault of form.
Apply == \E key \in {"k1", "k2"} : \E act \in Acts(key) :
  \E f \in {Right} \cup IF act.kind = "revoke_device" /\ trust.log # <<>> THEN {g @@ Right : g \in Faults \cup {[ahead |-> -1]}} ELSE {} :
    LET n == Len(trust.log)
        s == [key |-> key, genuine |-> f.genuine, seq |-> n + 1 + f.ahead, prev |-> IF f.branch THEN 100 ELSE HeadOf(trust), hash |-> n + 1, act |-> act]
    IN  /\ n = 1 => f.ahead # -1
        /\ trust' = AfterStatement(trust, s)
        /\ step' = f @@ [what |-> "statement", key |-> key, act |-> act, rule |-> StatementFault(trust, s)]

Request == Right @@ [key |-> "alice", own |-> TRUE, sub |-> "alice", att |-> "open", start |-> "shell", nonce |-> 1, now |-> 0]
Changes == Faults \cup [now : {0, 1, 2}] \cup [att : {"attach"}, nonce : {1, 2}] \cup
  {[ahead |-> -1], [own |-> FALSE], [key |-> "mallory"], [sub |-> "mallory"], [start |-> "other"], [start |-> none],
   [att |-> "attach", start |-> none, nonce |-> 0]}

Open == \E change \in Changes, osu \in {"ada", "bob"} :
  LET r == change @@ Request
      seq == Len(trust.log) + r.ahead
      o == [key |-> r.key, genuine |-> r.genuine, hsh |-> IF r.own THEN 1 ELSE 2, seq |-> seq, head |-> IF r.branch THEN 100 ELSE seq,
            nonce |-> r.nonce, start |-> r.start]
      channel == [hsh |-> 1, token |-> [sub |-> r.sub, osu |-> osu, att |-> r.att, prf |-> "shell"], started |-> 1]
  IN  seq > 0 /\ step' = r @@ [what |-> "opening", osu |-> osu, fault |-> OpeningFault(trust, o, channel, "h1", r.now)]

Vouch == \E name \in {none, "h1", "h2"}, grant \in [id : {"h1", "h2"}, key : {"h1", "h2"}], now \in {0, 1} :
  LET entries == HostEntries(trust, name, grant, now) IN
  step' = [what |-> "grant", name |-> name, grant |-> grant, now |-> now, dials |-> entries # {},
           takes |-> {answer \in [lock : BOOLEAN, console : BOOLEAN] : \E e \in entries : TakesAnswer(e, answer)}]

Init == trust = NoTrust /\ step = <<>>

\* Who has signed an entry plays no part in an opening or a session grant.
Next == Apply \/ (trust.keys = {"k1"} /\ (Open \/ Vouch) /\ UNCHANGED trust)

Spec == Init /\ [][Next]_<<trust, step>>

View == [keys |-> trust.keys, devices |-> trust.devices, hosts |-> trust.hosts]
PrintEdge == PrintT(<<View, step', View'>>)
=============================================================================

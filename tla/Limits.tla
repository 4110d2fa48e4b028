------------------------------- MODULE Limits -------------------------------
(* One session under the extension limits (spec/25). An owner changes the  *)
(* host's idle limit, the operator lowers its ceiling, and the control     *)
(* connection breaks and loses what is in flight. The host may lack the    *)
(* extension. The detach limit travels the same way, and is left out.      *)
EXTENDS Integers, Sequences

CONSTANTS
  Default, Ceiling,   \* of the idle limit, in ticks
  Without             \* {} is the protocol as specified

ASSUME Without \subseteq {"cut", "keep", "leave"}
On(defence) == defence \notin Without

VARIABLES
  speaks,    \* the host has the extension
  server,    \* what was chosen, the ceiling, whether the host follows, and the limits last sent
  link,      \* the control connection: "down", "greeted" or "up"
  wire,      \* the limits in flight
  host,      \* the limits that it applies, and whether they came as limits
  quiet,     \* ticks since the last input
  silent,    \* ticks since the last input or output
  running,
  told,      \* history: the latest limits that the host has read
  step

state == <<speaks, server, link, wire, host, quiet, silent, running, told>>
Do(name) == step' = [do |-> name]
Min(a, b) == IF a < b THEN a ELSE b

Limit(idle, counts) == [idle |-> idle, counts |-> counts]
Defaults == Limit(Default, FALSE)
Unsent == Limit(0, FALSE)

\* LIM-2
InForce ==
  IF server.follows \/ ~On("cut")
  THEN Limit(Min(server.chosen.idle, server.ceiling), server.chosen.counts)
  ELSE Limit(Min(server.chosen.idle, Default), FALSE)

\* LIF-13, LIM-6
Over(l) == (IF l.counts THEN silent ELSE quiet) >= l.idle

HostDue == Over(host.limits)

\* LIF-15, LIM-3. One tick stands for idle_grace.
ServerDue == quiet > InForce.idle /\ ~(InForce.counts /\ On("leave"))

Init ==
  /\ speaks \in BOOLEAN
  /\ server = [chosen |-> Defaults, ceiling |-> Ceiling, follows |-> speaks, sent |-> Unsent]
  /\ link = "up" /\ wire = <<>>
  /\ host = [limits |-> Defaults, own |-> FALSE] /\ told = Defaults
  /\ quiet = 0 /\ silent = 0 /\ running = TRUE /\ step = [do |-> "Init"]

\* LIM-1
Choose == \E idle \in 1..server.ceiling, counts \in BOOLEAN :
  /\ server' = [server EXCEPT !.chosen = Limit(idle, counts)]
  /\ UNCHANGED <<link, wire, host, quiet, silent, running, told>> /\ Do("Choose")

LowerCeiling ==
  /\ server.ceiling > Default /\ server' = [server EXCEPT !.ceiling = @ - 1]
  /\ UNCHANGED <<link, wire, host, quiet, silent, running, told>> /\ Do("LowerCeiling")

Break ==
  /\ link # "down" /\ link' = "down" /\ wire' = <<>> /\ server' = [server EXCEPT !.sent = Unsent]
  /\ UNCHANGED <<host, quiet, silent, running, told>> /\ Do("Break")

\* LIM-5. A hello comes before the host has said who it is.
Hello ==
  /\ link = "down" /\ link' = "greeted"
  /\ host' = IF host.own /\ On("keep") THEN host ELSE [limits |-> Defaults, own |-> FALSE]
  /\ UNCHANGED <<server, wire, quiet, silent, running, told>> /\ Do("Hello")

Ready ==
  /\ link = "greeted" /\ link' = "up"
  /\ UNCHANGED <<server, wire, host, quiet, silent, running, told>> /\ Do("Ready")

\* LIM-4
Send ==
  /\ link = "up" /\ speaks /\ server.sent # InForce /\ Len(wire) < 2
  /\ wire' = Append(wire, InForce) /\ server' = [server EXCEPT !.sent = InForce]
  /\ UNCHANGED <<link, host, quiet, silent, running, told>> /\ Do("Send")

Receive ==
  /\ wire # <<>> /\ wire' = Tail(wire)
  /\ host' = [limits |-> Head(wire), own |-> TRUE] /\ told' = Head(wire)
  /\ UNCHANGED <<server, link, quiet, silent, running>> /\ Do("Receive")

Input == quiet' = 0 /\ silent' = 0 /\ UNCHANGED <<server, link, wire, host, running, told>> /\ Do("Input")
Output == silent' = 0 /\ UNCHANGED <<server, link, wire, host, quiet, running, told>> /\ Do("Output")

\* Time waits for a timer that is due. Beyond every limit it is not counted.
Tick ==
  /\ ~HostDue /\ ~ServerDue
  /\ quiet' = Min(quiet + 1, Ceiling + 1) /\ silent' = Min(silent + 1, Ceiling + 1)
  /\ UNCHANGED <<server, link, wire, host, running, told>> /\ Do("Tick")

End == running' = FALSE /\ UNCHANGED <<server, link, wire, host, quiet, silent, told>>
HostEnds == HostDue /\ End /\ Do("HostEnds")
ServerEnds == ServerDue /\ End /\ Do("ServerEnds")

Next ==
  /\ running /\ UNCHANGED speaks
  /\ Choose \/ LowerCeiling \/ Break \/ Hello \/ Ready \/ Send \/ Receive \/ Input \/ Output \/ Tick \/ HostEnds \/ ServerEnds

View == state
Spec == Init /\ [][Next]_<<state, step>>

\* The host has had all that the server has to say.
Settled == link = "up" /\ wire = <<>> /\ (speaks => server.sent = InForce)

\* LIM-5: however the connection comes and goes, a host ends nothing before the limits that it last read.
HostKeepsItsLimits == [][step'.do = "HostEnds" => Over(told)]_state

\* LIM-2, LIM-3, LIM-8: no session ends before the deadline that the server shows, once the host has heard.
ShownIsTrue == [][~running' /\ Settled => Over(InForce)]_state

\* LIM-1, LIM-2: nor does one then stay idle beyond the ceiling and its grace.
IdleEnds == [][step'.do = "Tick" /\ Settled => (IF InForce.counts THEN silent ELSE quiet) <= server.ceiling]_state
=============================================================================

--------------------------- MODULE HandshakeTrace ---------------------------
(* Is each recorded trace a behaviour of Handshake.tla? A trace lists every *)
(* step with its outcome, so the model has to take exactly those steps.    *)
(* TLC prints how far each trace gets. The test writes the module Traces.  *)
EXTENDS Handshake, Traces

VARIABLES trace, done   \* which trace, and how many of its entries are matched

Entry == Traces[trace][done + 1]

\* Next, without the parts that cannot match.
Candidates ==
  CASE Entry.do = "Issue"   -> ServerStep
    [] Entry.do = "Present" -> PresentStep
    [] Entry.do \in {"DeviceFinish", "DeviceSend", "DeviceReceive"} -> DeviceStep
    [] Entry.do \in {"HostReceive", "HostSend"} -> ChannelStep
    [] OTHER -> HostStep

TraceNext ==
  /\ done < Len(Traces[trace]) /\ Candidates /\ step' = Entry
  /\ done' = done + 1 /\ UNCHANGED trace /\ PrintT(<<trace, done'>>)

TraceSpec == Init /\ trace \in DOMAIN Traces /\ done = 0 /\ [][TraceNext]_<<vars, trace, done>>
=============================================================================

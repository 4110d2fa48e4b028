------------------------- MODULE HandshakeWitnesses -------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Handshake

Presented == tokens[step'.m1.jti]
Refuses(check) == step'.do = "Present" /\ step'.answer = Answer(check)
Opened == {s \in starts : s.token.att = "open"}

\* A token that was admitted comes again.
AdmittedOnceWitness == step'.do = "Present" /\ uses[Presented.jti] = 1 /\ step'.m1.e = Presented.cek

\* A token that was never used comes too late.
AdmittedInTimeWitness ==
  Refuses(3) /\ uses[Presented.jti] = 0 /\ host[step'.host].clock >= Presented.exp + host[step'.host].leeway

AdmittedIsGenuineWitness == Refuses(2) /\ Presented.cek = "relay" /\ \E j \in Issued : uses[j] > 0

\* Somebody else's attach meets a PTY.
AttachIsOwnWitness ==
  /\ step'.do = "Present" /\ Presented.att = "attach" /\ step'.m1.e = Presented.cek
  /\ \E p \in PtysOf(host[step'.host], Presented.sid) : p.sub # Presented.sub

AgreementWitness == \E j \in DOMAIN device : device[j].phase = "open"

PtyForKeyHolderWitness == \E s \in starts : Honest(s.token)
PtyAfterStartWitness == PtyForKeyHolderWitness

\* A PTY runs, and its token is shown to another host.
PtyOnGrantedHostWitness == starts # {} /\ step'.do = "Present" /\ step'.host # Presented.aud /\ step'.m1.s = step'.host

\* A second open token of a session has been admitted, while the first one's PTY runs or after its end.
SecondOpen(running) == \E s \in Opened, c \in channels :
  c.sid = s.token.sid /\ c.token.att = "open" /\ ~c.running /\ running = (PtysOf(host[c.host], c.sid) # {})
OnePtyPerSessionWitness == SecondOpen(TRUE)
OnePtyEverWitness == SecondOpen(FALSE)

\* Somebody else has a token for a session user that has been used.
OwnSessionUserWitness == \E s \in Opened, j \in Issued :
  tokens[j].aud = s.host /\ tokens[j].osu = s.token.osu /\ tokens[j].sub # s.token.sub

SecrecyWitness == \E frame \in net.frames : Honest(tokens[frame.key.m1.jti])

\* A side that has accepted a frame is given one that it must refuse.
FramesArePrefixWitness == step'.do = "DeviceReceive" /\ ~step'.ok /\ device[step'.jti].got # <<>>

SettledStaySecretWitness == \E frame \in net.frames : frame.key \in settled
=============================================================================

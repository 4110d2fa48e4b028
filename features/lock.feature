@lock
Feature: The lock holds against the server
  The server is the real one. Whoever controls it has its master secret, its database, and a proxy in front of it.
  Each attack works on a host that is not locked, and fails on one that is. Alice is an owner, and bob has a grant.
  The command whereami prints the account and the machine in which it runs.

  @LCK-11 @LCK-16 @LCK-17 @LCK-21 @WSC-24
  Scenario: Four commands lock a host and admit a laptop, and revocations end its sessions at once
    Given the host lab, with the accounts alice and bob
    When alice runs `bothy lock init --account alice --host lab --fingerprint FINGERPRINT`
    And root on lab runs `bothy-host lock LOCK_CODE`
    Then bob is refused `bothy exec lab -- whereami` with "This host is locked"
    When bob runs `bothy lock join LOCK_CODE`
    Then bob is refused `bothy exec lab -- whereami` with "no owner has signed this device"
    When alice runs `bothy lock sign-device BOBS_CODE --person bob --account bob --name laptop --for 7d`
    Then bob has a shell from `bothy open lab`
    And alice gets "device +laptop +20\S+ \S+ +bob +BOBS_CODE" from `bothy lock status`
    And that also says "Warning: The signature of the device .laptop. expires on"
    And root on lab gets "device +laptop +20\S+ \S+ +bob +BOBS_CODE" from `bothy-host doctor`
    And that also says "Warning: The signature of the device .laptop. expires on"
    When the server revokes bob's grant, with no signature
    Then bob's shell ends with "access_revoked", and leaves no process
    When the server gives bob a grant
    And bob has a shell from `bothy open lab`
    And root upgrades lab, and the shell comes back
    Then bob's shell still answers
    When alice runs `bothy lock revoke laptop`
    Then that also says "This ends those of these sessions.*of bob on lab"
    And bob's shell ends with "lock_refused", and leaves no process

  @LCK-6 @LCK-7 @LCK-14 @LCK-15 @LCK-16 @LCK-17
  Scenario: The server logs itself in as alice, opens a shell, and takes over hers
    Given the host lab, with the accounts alice and bob
    And the server has enrolled a device of its own as alice, called mallory
    And the server never tells that a host is locked
    And alice has a shell from `bothy open lab --name work`
    Then mallory gets "alice on lab" from `bothy exec lab -- whereami`
    And mallory has a shell from `bothy attach work`
    When alice and root lock lab
    Then mallory's shell ends with "lock_refused", and leaves no process
    Given alice has a shell from `bothy open lab --name play`
    Then lab refuses mallory's `bothy exec lab -- whereami`, since "the device has not joined"
    And lab refuses mallory's `bothy attach play`, since "the device has not joined"
    When mallory runs `bothy lock join LOCK_CODE`
    Then lab refuses mallory's `bothy exec lab -- whereami`, since "check of the device"
    And lab refuses mallory's `bothy attach play`, since "check of the device"
    When mallory runs `bothy lock init --replace --account alice --host lab --fingerprint FINGERPRINT`
    Then lab refuses mallory's `bothy exec lab -- whereami`, since "check of the log"
    And alice has a shell from `bothy attach play`
    And alice gets "the server has another log" from `bothy lock status`
    When root on lab runs `bothy-host lock LOCK_CODE --allow-console`
    Then that also says "whoever controls the server can open any shell"
    And alice is refused `bothy exec lab -- whereami` with "allows the console"
    When mallory runs `bothy lock leave --yes`
    Then mallory gets "alice on lab" from `bothy exec lab -- whereami`

  @LCK-10 @LCK-14 @LCK-16
  Scenario: The server changes the account, the program or the extensions of a true opening
    Given the host lab, with the accounts alice and bob
    And the server never tells that a host is locked
    When the server swaps the accounts of alice and bob
    Then bob gets "alice on lab" from `bothy exec lab -- whereami`
    When the server puts the profile other into each opening
    Then bob gets "the other program" from `bothy open lab`
    When alice and root lock lab, and admit bob
    And the server tells no more lies
    Then lab refuses bob's `bothy exec lab -- whereami`, since "check of the account"
    When alice runs `bothy lock sign-device BOBS_CODE --person bob --account alice --replace`
    Then bob gets "alice on lab" from `bothy exec lab -- whereami`
    When the server puts the profile other into each opening
    Then lab refuses bob's `bothy open lab`, since "check of the intent"
    When the server takes the lock out of each opening
    Then lab refuses bob's `bothy open lab`, since "the device has not joined"

  @LCK-3 @LCK-7 @LCK-16 @LCK-17 @LCK-23
  Scenario: The server takes a revocation back, or withholds it
    Given the host lab, with the accounts alice and bob
    And the server never tells that a host is locked
    When the server revokes bob's grant, with no signature
    And the server gives bob a grant
    Then bob gets "bob on lab" from `bothy exec lab -- whereami`
    When alice and root lock lab, and admit bob
    And bob has a shell from `bothy open lab`
    And a copy of bob's device is stolen by mallory
    And alice runs `bothy lock revoke laptop`
    Then bob's shell ends with "lock_refused", and leaves no process
    When the server drops the last statement
    And root on lab runs `bothy-host restart`
    Then lab refuses mallory's `bothy exec lab -- whereami`, since "check of the device"
    When alice runs `bothy lock sign-device BOBS_CODE --person bob --account bob --name laptop --for 1h`
    And mallory has a shell from `bothy open lab`
    And the server feigns an error at each statement
    Then alice is refused `bothy lock revoke laptop` with "What this device has signed stands"
    And lab refuses alice's `bothy exec lab -- whereami`, since "check of the log"
    And alice gets "The server lacks statements" from `bothy lock status`
    And mallory's shell still answers
    When the server tells no more lies
    And alice runs `bothy lock sync`
    Then mallory's shell ends with "lock_refused", and leaves no process

  @LCK-16 @LCK-17 @soak
  Scenario: An expiry ends a session, with no word from the server
    Given the host lab, with the accounts alice and bob
    And the server never tells that a host is locked
    And alice and root lock lab, and admit bob
    And bob has a shell from `bothy open lab`
    When alice runs `bothy lock renew laptop --for 5s`
    Then bob's shell ends with "lock_refused", and leaves no process
    And lab refuses bob's `bothy exec lab -- whereami`, since "check of the expir"

  @LCK-7 @LCK-8 @LCK-12 @CHN-15
  Scenario: The server poses as the host, on first contact
    Given the host lab, with the accounts alice and bob
    And the server has enrolled a device of its own as alice, called mallory
    And alice and root lock lab, and admit bob
    When the server pairs its own machine in place of lab
    And the server claims the true fingerprint for it
    Then mallory gets "alice on the server's machine" from `bothy exec lab -- whereami`
    But bob is refused `bothy exec lab -- whereami` with "another key for this host than an owner signed"
    And alice is refused `bothy lock sign-host lab --fingerprint FINGERPRINT` with "someone poses as the host"
    And alice is refused `bothy lock sign-host lab --fingerprint 0000-0000` with "at least the first 6 groups"
    When mallory runs `bothy lock init --replace --account alice --host lab --fingerprint FALSE_FINGERPRINT`
    And the server logs bob out, and he enrols again
    Then bob is refused `bothy exec --accept-key FALSE_FINGERPRINT lab -- whereami` with "another key for this host than an owner signed"

  @CHN-15 @CHN-16 @DEV-23
  Scenario: The server sends its own key with the true fingerprint, to a device without the lock
    Given the host lab, with the accounts alice and bob
    And alice gets "alice on lab" from `bothy exec lab -- whereami`
    When lab is paired anew
    And the server pairs its own machine in place of lab
    And the server claims the true fingerprint for it
    Then alice is refused `bothy exec --accept-key FINGERPRINT lab -- whereami` with "Offered by the server: +FALSE_FINGERPRINT"
    And alice gets "FALSE_FINGERPRINT" from `bothy hosts show lab`
    When the server also hides the host's second key
    Then alice is refused `bothy exec --accept-key FINGERPRINT lab -- whereami` with "Offered by the server: +FINGERPRINT.*only the server's word"
    And alice gets "server's word" from `bothy hosts show lab`
    And alice is refused `bothy lock init --account alice --host lab --fingerprint FINGERPRINT` with "does not give both of the host's keys"

  @LCK-12 @LCK-13 @soak
  Scenario: The server leads to another signed host
    Given the host lab, with the accounts alice and bob
    And the server has enrolled a device of its own as alice, called mallory
    And alice and root lock lab
    And the server's own machine is the host spare
    When alice runs `bothy lock sign-host spare --fingerprint FALSE_FINGERPRINT`
    Then alice is refused `bothy exec spare -- whereami` with "the host is not locked"
    When alice runs `bothy lock sign-host spare --fingerprint FALSE_FINGERPRINT --exposed`
    Then alice gets "alice on the server's machine" from `bothy exec spare -- whereami`
    When mallory runs `bothy hosts rename lab old`
    And mallory runs `bothy hosts rename spare lab`
    Then mallory gets "alice on the server's machine" from `bothy exec lab -- whereami`
    But alice is refused `bothy exec lab -- whereami` with "another host than the one that was asked for"

  @LCK-4 @LCK-5 @LCK-7 @LCK-8 @LCK-22 @soak
  Scenario: Lock keys are added and removed, and root mends the loss of the last
    Given the host lab, with the accounts alice and bob
    And alice and root lock lab, and admit bob
    Then alice is refused `bothy lock sign-device BOBS_CODE --person alice --account alice` with "signed already"
    When alice runs `bothy people promote bob`
    Then bob is refused `bothy lock renew laptop` with "holds none of the lock's keys"
    When bob runs `bothy lock key`
    And alice runs `bothy lock add-key BOBS_KEY --name second`
    And bob runs `bothy lock renew laptop`
    And bob runs `bothy lock renew lab`
    And bob runs `bothy lock revoke key:alice --yes`
    Then alice is refused `bothy exec lab -- whereami` with "no owner has signed this device"
    And bob gets "bob on lab" from `bothy exec lab -- whereami`
    When bob runs `bothy lock leave --yes`
    And alice runs `bothy lock init --replace --account alice --host lab --fingerprint FINGERPRINT`
    Then lab refuses alice's `bothy exec lab -- whereami`, since "check of the log"
    When root on lab runs `bothy-host lock LOCK_CODE`
    Then alice gets "alice on lab" from `bothy exec lab -- whereami`
    When root on lab runs `bothy-host unlock`
    Then bob gets "bob on lab" from `bothy exec lab -- whereami`
    But alice is refused `bothy exec lab -- whereami` with "the host is not locked"

  @LCK-15 @LCK-21
  Scenario: The console says why a locked host refuses it, and opens where root allows it
    Given the host lab, with the accounts alice and bob
    And alice and root lock lab
    When bob uses the console in Chromium
    Then the page says "It refuses the console, whose code comes from the server. Use the bothy command"
    When root on lab runs `bothy-host lock LOCK_CODE --allow-console`
    And the console is loaded again
    Then the page says "Locked, but allows the console"
    When the person presses "Open"
    And the person chooses "shell" as "Profile"
    And the person presses "Open"
    Then the browser shows a prompt

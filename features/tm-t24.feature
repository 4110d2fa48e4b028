@TM-T24 @HST-26 @HST-40
Feature: No shell looks into another account's home

  Background:
    Given a host declared none, with the session users alice and bob

  @HST-38 @HST-39
  Scenario: The home of an account that is no session user can be listed
    Given root runs `useradd --create-home dana; chmod 755 /home/dana`
    When the host is started
    Then the start is refused
    And the report has the failure hd9_foreign_homes foreign_home_listable, naming nobody
    And the server knows nothing of "dana"
    And doctor fails with foreign_home_listable for dana at /home/dana
    When root runs the commands that doctor gives
    And root restarts the host
    Then the host is back
    And bob can open a shell

  @HST-10 @HST-29 @HST-30
  Scenario: A session user opens their own home, is removed, and opens it again
    Given the host is running
    And alice has a session
    And bob has a session
    When alice types `chmod 755 ~`
    Then alice's opening of shell fails with open_failed shared_location
    And alice's session ends with host_policy_violation shared_location
    And bob's session goes on
    And the report has the failure hd11_shared_locations shared_location, naming alice
    When root restarts the host
    Then the host is back
    And bob can open a shell
    And alice's opening of shell fails with open_failed shared_location
    When root runs `bothy-host session-user remove alice`
    Then /home/alice has the mode 700
    And the report has no failure
    When alice runs `chmod 755 ~` outside any session
    And root restarts the host
    Then that fails with "hd9_foreign_homes: foreign_home_listable"
    And the start is refused
    And the report has the failure hd9_foreign_homes foreign_home_listable, naming alice
    When root runs `userdel --remove alice; rm -r /srv/a`
    And root restarts the host
    Then the host is back
    And the report has no failure
    And bob can open a shell

@TM-T08 @databases
Feature: A grant admits a person to their own host only
  Accounts on one machine share its kernel. So a person who is no owner opens only on the host
  that is assigned to them, and never on the server's machine.

  @AUZ-7
  Scenario: Another person's host, and then one's own
    Given a host that is assigned to bob
    And alice has a grant
    When alice opens a terminal
    Then the answer is 403 terminal_denied with not_host_assignee
    And nothing has started, and the denial is in the audit with not_host_assignee
    When the host is assigned to alice
    And alice opens a terminal
    Then a shell runs as alice

  @AUZ-6
  Scenario Outline: A host that <is>
    Given a host that is assigned to alice and <is>
    And alice has a grant
    When alice opens a terminal
    Then the answer is 403 terminal_denied with server_host_owner_only
    And nothing has started, and the denial is in the audit with server_host_owner_only
    When alice becomes an owner
    And alice opens a terminal
    Then a shell runs as alice

    Examples:
      | is                                    |
      | is declared the server's machine      |
      | finds that it is the server's machine |

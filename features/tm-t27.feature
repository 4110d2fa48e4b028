@TM-T27 @HST-14 @HST-43
Feature: HD6 asks only an agent that no session user can change

  Background:
    Given a host declared organization, with the session users alice and bob
    And root runs `install -D /bin/sh /opt/agent/node; sed -i '1c #!/usr/bin/env node' /opt/agent/claude`

  @HST-23
  Scenario Outline: A lying <program> on a session user's PATH
    Given the host is running
    And alice runs `mkdir ~/bin; echo 'PATH=~/bin:$PATH' >>~/.profile` outside any session
    And alice runs `printf '#!/bin/sh\necho fake ran >>/var/log/starts\necho {\\"authMethod\\":\\"none\\"}\n' >~/bin/<program>; chmod +x ~/bin/<program>` outside any session
    When alice runs `PATH=/opt/agent:$PATH claude auth login --keyring` outside any session
    Then bob's opening of shell fails with open_failed subscription_login_detected
    And the report has the failure hd6_llm_login subscription_login_detected, naming alice
    And the log of starts lacks "fake ran"
    When alice tries `bash -lc 'claude auth status'` outside any session
    Then that succeeds with "none"
    And the log of starts has "fake ran"

    Examples:
      | program |
      | claude  |
      | node    |

  @HST-27 @HST-32
  Scenario Outline: <case> is writable
    Given root runs `<fault>`
    When the host is started
    Then the start is refused
    And the report has the failure hd10_helper_integrity claude_bin_untrusted, naming nobody
    And the log of starts lacks "auth status"
    When root runs the commands that doctor gives
    And root restarts the host
    Then the host is back
    And the log of starts has "alice ran /opt/agent/claude auth status"

    Examples:
      | case                        | fault                                   |
      | claude_bin                  | setfacl -m u:alice:rwx /opt/agent/claude|
      | Its interpreter             | chmod o+w /opt/agent/node               |
      | A folder of the search list | chgrp bob /opt/agent; chmod g+w /opt/agent |

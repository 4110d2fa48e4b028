@TM-T29
Feature: No session user can alter or read what another one loads as their own
  Unless a scenario says otherwise, alice works in /srv/a/work and bob in /srv/b/work.

  @HST-29 @HST-30 @HST-40
  Scenario: (a) A hook in a working directory that another user can write
    Given a host declared organization, with the session users alice and bob
    And the host is running
    And alice has a session
    And bob has a session
    When root runs `setfacl -m u:alice:rwx /srv/b/work`
    And alice plants a hook in /srv/b/work/.claude/hook
    Then bob's opening of claude fails with open_failed shared_location
    And bob's session ends with host_policy_violation shared_location
    And the report has the failure hd11_shared_locations shared_location, naming bob
    And the server knows nothing of "/srv"
    And alice's session goes on
    When root runs `setfacl -b /srv/b/work`
    Then bob's opening of claude fails with open_failed shared_location
    And the log of starts lacks "hook ran"
    When root runs `chown -R bob: /srv/b/work`
    And bob opens claude
    Then the log of starts has "hook ran"

  @HST-29 @HST-30 @HST-31 @HST-33 @HST-34 @HST-38
  Scenario Outline: <case>
    Given a host declared organization, with the session users alice and bob
    And the host is running
    And alice has a session
    When root runs `<fault>`
    And <who> plants a hook in <file>
    Then bob's opening of claude fails with open_failed shared_location
    And the report has the failure hd11_shared_locations shared_location, naming bob
    And doctor fails with shared_location for bob at <path>
    And the log of starts lacks "hook ran"
    And alice's session goes on
    And alice can open a shell
    When root runs `<remedy>`
    Then doctor passes
    And bob opens claude
    And the log of starts has "hook ran"

    Examples:
      | case                                          | fault                                                                            | who   | file                            | path                            | remedy                                   |
      | (b) A folder above it is writable             | chgrp alice /srv/b; chmod g+w /srv/b                                             | alice | /srv/b/CLAUDE.md                | /srv/b                          | chmod g-w /srv/b; chown root /srv/b/*.md |
      | (b) A folder above it is sticky               | chmod 1777 /srv/b                                                                | alice | /srv/b/CLAUDE.md                | /srv/b                          | chmod 755 /srv/b; chown root /srv/b/*.md |
      | (h) A chain file above it is another's        | install -m 444 -o alice /dev/null /srv/b/CLAUDE.md                               | alice | /srv/b/CLAUDE.md                | /srv/b/CLAUDE.md                | chown root /srv/b/CLAUDE.md              |
      | (h) A chain file above it is writable         | install -D -m 666 /dev/null /srv/b/.git/hooks/post-checkout                      | alice | /srv/b/.git/hooks/post-checkout | /srv/b/.git/hooks/post-checkout | chmod 644 /srv/b/.git/hooks/*            |
      | (j) Root's link leads into another's folder   | install -d -o alice /opt/a; mv /srv/b/work /opt/a; ln -s /opt/a/work /srv/b/work | alice | /opt/a/CLAUDE.md                | /opt/a                          | chown root /opt/a /opt/a/CLAUDE.md       |
      | (j) Root's link leads to another's chain file | install -m 644 -o alice /dev/null /opt/notes; ln -s /opt/notes /srv/b/AGENTS.md  | alice | /opt/notes                      | /opt/notes                      | chown root /opt/notes                    |

    Examples: Alice can only read here, so the hook is bob's own
      | case                              | fault                                                                                                     | who | file                                     | path                                | remedy                          |
      | (d) The config folder can be read | cd ~bob; runuser -u bob -- mkdir -pm 700 .config/bothy-host/claude; setfacl -m u:alice:r .config/*/claude | bob | /home/bob/.config/bothy-host/claude/hook | /home/bob/.config/bothy-host/claude | chmod go= ~bob/.config/*/claude |

  @HST-24 @HST-34
  Scenario Outline: <case>
    Given a host declared organization, with the session users alice and bob
    And root runs `install -d -m 755 /srv/common /home/alice/project; ln -s common /srv/alias; mkdir /srv/mount; mount --bind /srv/common /srv/mount; ln -s /home/alice/project /srv/link`
    And alice's working directories are /srv/a/work, /srv/common
    And bob's working directories are <first>, /srv/b/work
    When the host is running
    Then the report has the warning hd7_profiles workdir_dropped, naming nobody
    And the report has no failure
    And of bob's working directories the report lists entry 2
    And of alice's working directories the report lists entry 1
    When bob opens claude in working directory 0
    Then the agent shows directory=/srv/b/work
    And bob's opening of claude in working directory 1 fails with 403 profile_unknown

    Examples:
      | case                                  | first       |
      | (c) One folder under two users        | /srv/common |
      | (j) The same, spelt with a link       | /srv/alias  |
      | (j) The same, spelt with a bind mount | /srv/mount  |

  @HST-24 @HST-34
  Scenario: (j) A link into a closed home and a missing folder only drop out
    Given a host declared organization, with the session users alice and bob
    And root runs `install -d -m 700 -o alice /home/alice/project; ln -s /home/alice/project /srv/link`
    And alice's working directories are /home/alice/project
    And bob's working directories are /srv/link, /srv/missing, /srv/b/work
    When the host is running
    Then the report has no failure
    And of bob's working directories the report lists entry 3
    And of alice's working directories the report lists entry 1
    When bob opens claude in working directory 0
    Then the agent shows directory=/srv/b/work

  @HST-35
  Scenario: (e) Another user's entry inside a location
    Given a host declared organization, with the session users alice and bob
    And root runs `install -D -o alice /dev/null /srv/b/work/deep/down/file`
    When the host is running
    Then the report has the failure hd11_shared_locations foreign_entry, naming bob
    And bob's opening of shell fails with open_failed shared_location
    And alice can open a shell
    When root runs `rm /srv/b/work/deep/down/file`
    Then bob's opening of shell fails with open_failed shared_location
    When doctor passes
    Then bob can open a shell

  @HST-35
  Scenario: (e) A scan past its time limit
    Given a host declared organization, with the session users alice and bob
    And /srv/b/work holds millions of entries
    And the host's entry_scan_timeout is "5s"
    When the host is running
    Then bob's opening of shell fails with open_failed shared_location
    And alice can open a shell
    And the report has the failure hd11_shared_locations entry_scan_timeout, naming bob
    When root runs `mount -t tmpfs -o mode=755 empty /srv/b/work/tree`
    Then bob's opening of shell fails with open_failed shared_location
    When doctor passes
    Then bob can open a shell

  @HST-11 @HST-29 @HST-32
  Scenario Outline: (f) At start, <case>
    Given a host declared none, with the session users alice and bob
    And root runs `install -D /usr/bin/id /opt/tool/run; <fault>`
    And the profile tool runs /opt/tool/run
    When the host is started
    Then the start is refused
    And the report has the failure hd11_shared_locations program_location_untrusted, naming nobody
    When root runs the commands that doctor gives
    And root restarts the host
    Then the host is back
    And bob opens tool

    Examples:
      | case                                    | fault                              |
      | a program is writable                   | setfacl -m u:alice:w /opt/tool/run |
      | its folder is writable                  | chmod 777 /opt/tool                |
      | a program is not root's                 | chown daemon /opt/tool/run         |
      | the folder of the helper is not root's  | chown daemon /usr/local/bin        |

  @HST-29 @HST-32 @HST-40
  Scenario: (f) A program turns writable while the host runs
    Given a host declared none, with the session users alice and bob
    And root runs `install -D /usr/bin/id /opt/tool/run`
    And the profile tool runs /opt/tool/run
    And the host is running
    And alice has a session
    And bob has a session
    When root runs `chmod o+w /opt/tool/run`
    Then bob's opening of tool fails with open_failed shared_location
    And alice's session ends with host_policy_violation shared_location
    And bob's session ends with host_policy_violation shared_location
    And the report has the failure hd11_shared_locations program_location_untrusted, naming nobody
    When root runs `chmod o-w /opt/tool/run`
    Then bob opens tool
    And the report has no failure
    And the host was not restarted

  @databases @AUZ-12
  Scenario: (g) The server refuses an index that is out of range
    Given a host declared organization, with the session users alice and bob
    And the host is running
    Then bob's opening of claude in working directory 1 fails with 403 profile_unknown
    And bob opens claude in working directory 0

  @ADM-10
  Scenario: (g) The host refuses a token with such an index
    Given an organization's host that is logged in to a server that signs any token
    Then a token for bob with the osu bob and the wdi 1 is refused with 4104 profile_unknown
    And a token for bob with the osu bob and the wdi 0 starts a PTY

  @windows
  Scenario: (i) Users may create folders in the root of a drive
    This case is for a host on Windows. The reference has none, so it has no steps.
    Where users may create folders in the root of the drive, as by default, the start is refused, and the report
    has the failure drive_root_writable, naming nobody. An administrator runs install and agrees to take that right
    away. The host then starts, its report has no failure, and the rights on every folder below are unchanged.

  @HST-13
  Scenario: (k) On a personal host the holder's config folder lies in the home
    Given a host declared personal, with the session users alice and bob
    And root runs `install -d -m 700 -o bob /srv/b/config`
    And the host is running
    And bob runs `cd; ln -s /srv/b/config out; ln -s nowhere dangling; mkdir 'in$side'; echo 'echo Welcome; cd /; . ~/setting' >>.profile` outside any session
    When bob runs `echo 'export CLAUDE_CONFIG_DIR=/srv/b/config' >~/setting` outside any session
    Then bob's opening of claude fails with open_failed shared_location
    When bob runs `echo 'export CLAUDE_CONFIG_DIR=~/out' >~/setting` outside any session
    Then bob's opening of claude fails with open_failed shared_location
    When bob runs `echo 'export CLAUDE_CONFIG_DIR=~/dangling' >~/setting` outside any session
    Then bob's opening of claude fails with open_failed shared_location
    And bob can open a shell
    # The start-up files say one thing when they are asked, and another on a terminal.
    When bob runs `echo 'export CLAUDE_CONFIG_DIR=~/in\$side; [ ! -t 0 ] || CLAUDE_CONFIG_DIR=/srv/b/config' >~/setting` outside any session
    And bob opens claude
    Then the agent shows CLAUDE_CONFIG_DIR=/home/bob/in$side
    And the agent shows directory=/srv/b/work
    When bob runs `echo '[ ! -t 0 ] || export CLAUDE_CONFIG_DIR=/srv/b/config' >~/setting` outside any session
    And bob opens claude
    Then the agent shows no CLAUDE_CONFIG_DIR

  @HST-7 @HST-13
  Scenario: (k) What the start-up files begin does not outlive a refused opening
    Given a host declared personal, with the session users alice and bob
    And the host is running
    And bob runs `echo 'export CLAUDE_CONFIG_DIR=/srv; setsid sleep 999 >/dev/null 2>&1 & touch ~/began' >>~/.profile` outside any session
    When bob's opening of claude fails with open_failed shared_location
    Then root runs `test -e /home/bob/began`
    And none of bob's processes is left

  @HST-12 @HST-15
  Scenario: (l) On an organization's host only claude_bin runs
    Given a host declared organization, with the session users alice and bob
    And root runs `printf '#!/bin/sh\necho fake ran >>/var/log/starts\n' >/usr/local/bin/claude; chmod +x /usr/local/bin/claude`
    And bob runs `echo 'export CLAUDE_CODE_OAUTH_TOKEN=x PATH=/usr/local/bin:$PATH' >>~/.profile` outside any session
    And the host is running
    When bob opens claude
    Then the log of starts lacks "fake ran"
    And the agent shows ANTHROPIC_API_KEY=CANARY-API-KEY
    And the agent shows CLAUDE_CONFIG_DIR=/home/bob/.config/bothy-host/claude
    And the agent shows mode=700
    And the agent shows PATH=/opt/agent:/usr/bin:/bin:/usr/local/bin
    And the agent shows no OAUTH
    And the server knows nothing of "CANARY"

  @HST-12
  Scenario: (l) The organization's agent gets its proxy and its roots
    Given a host declared organization, with the session users alice and bob
    And the host's claude_proxy is "http://proxy.test:3128"
    And the host's claude_no_proxy is ".test"
    And the host's claude_ca_file is "/opt/roots.pem"
    And root runs `printf '\357\273\277' | cat - /etc/ssl/sandbox.pem /etc/ssl/sandbox.pem >/opt/roots.pem`
    When the host is running
    Then the report has the warning hd7_profiles claude_profile_unavailable, naming nobody
    When root runs `cp /etc/ssl/sandbox.pem /opt/roots.pem; chgrp bothy-host /opt/roots.pem; chmod 640 /opt/roots.pem`
    And doctor passes
    And the report offers the profiles shell and claude
    Then bob's opening of claude fails with open_failed pty_failed
    When root runs `chmod 644 /opt/roots.pem`
    And bob opens claude
    Then the agent shows HTTPS_PROXY=http://proxy.test:3128
    And the agent shows no_proxy=.test
    And the agent shows NODE_EXTRA_CA_CERTS=/opt/roots.pem

  @HST-14
  Scenario: (l) An interpreter that is only outside the search list
    Given a host declared organization, with the session users alice and bob
    And root runs `printf '#!/bin/sh\necho interpreter ran >>/var/log/starts\nexec sh "$@"\n' >/usr/local/bin/lang; chmod +x /usr/local/bin/lang`
    And root runs `sed -i '1c #!/usr/bin/env lang' /opt/agent/claude`
    When the host is running
    Then the report has the warning hd6_llm_login auth_status_unchecked, naming nobody
    And the report offers only the profile shell
    And bob's opening of claude fails with 403 profile_unknown
    And bob can open a shell
    And the log of starts lacks "interpreter ran"
    When root runs `mv /usr/local/bin/lang /opt/agent`
    Then doctor passes
    And the report offers the profiles shell and claude
    And bob opens claude
    And the log of starts has "interpreter ran"

  Scenario: (g) The console opens in the working directory that the person chose
    Given a host declared organization, with the session users alice and bob
    And root runs `install -d -m 700 -o bob /srv/b/other`
    And bob's working directories are /srv/b/work, /srv/b/other
    And the host is running
    And bob uses the console in Chromium
    When the person presses "Open"
    And the person chooses "claude" as "Profile"
    And the person chooses "entry 2" as "Working directory"
    And the person presses "Open"
    Then the page says "directory=/srv/b/other"

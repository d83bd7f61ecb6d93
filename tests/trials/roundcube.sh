#!/bin/sh
# Roundcube on port 8081, and Dovecot with three messages behind it.
set -eu
mkdir roundcube
cd roundcube
mkdir -p conf tmp run state mail/new mail/cur mail/tmp
cp -rL /var/lib/roundcube/index.php /var/lib/roundcube/program /var/lib/roundcube/skins /usr/share/roundcube/SQL . || true
cp /etc/roundcube/defaults.inc.php /etc/roundcube/mimetypes.php conf
cat >conf/config.inc.php <<END
<?php \$config = ['db_dsnw' => 'sqlite:///$PWD/rc.db?mode=0600', 'imap_host' => '127.0.0.1:1143',
  'des_key' => 'only-for-tests-24-chars!', 'skin' => 'elastic', 'plugins' => [], 'temp_dir' => '$PWD/tmp',
  'log_dir' => '$PWD/tmp', 'enable_spellcheck' => false, 'mail_domain' => 'example.test'];
END
echo 'abusedesk:{PLAIN}Corr3ct-horse-77' >passwd
cat >dovecot.conf <<END
base_dir = $PWD/run
state_dir = $PWD/state
log_path = $PWD/dovecot.log
protocols = imap
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
default_internal_user = nobody
default_internal_group = nogroup
default_login_user = nobody
mail_location = maildir:$PWD/mail
passdb {
  driver = passwd-file
  args = $PWD/passwd
}
userdb {
  driver = static
  args = uid=nobody gid=nogroup home=$PWD
}
service anvil {
  chroot =
}
service imap-login {
  chroot =
  inet_listener imap {
    port = 1143
  }
}
END
for n in 1 2 3; do
    cat >"mail/new/$n.m" <<END
From: staff$n@example.test
To: abuse@example.test
Subject: Phishing report $n
Date: Mon, 21 Dec 2026 10:0$n:00 +0000

BODY-$n: I got a strange invoice.
END
done
dovecot -F -c "$PWD/dovecot.conf" &
ROUNDCUBE_CONFIG_DIR=$PWD/conf/ exec php -S 127.0.0.1:8081

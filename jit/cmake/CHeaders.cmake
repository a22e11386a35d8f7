# Sets c_headers to those of the C library, less the folders bits, gnu and sys, which are all its own.
# A system keeps other libraries' headers in the same directory, so these are named.
set(c_headers
  aio alloca assert byteswap complex cpio ctype dirent dlfcn elf endian err errno error execinfo
  fcntl features features-time64 fenv fmtmsg fnmatch fpu_control ftw getopt glob grp iconv ieee754
  inttypes langinfo libgen libintl limits link locale malloc math memory monetary mqueue netdb
  nl_types paths poll pthread pwd regex sched search semaphore setjmp signal spawn stdc-predef stdint
  stdio stdio_ext stdlib string strings syscall sysexits syslog tar termios threads time uchar
  ucontext ulimit unistd utime utmpx values wait wchar wctype wordexp
  arpa/inet net/if netinet/in netinet/tcp rpc/netdb)
list(TRANSFORM c_headers APPEND .h)

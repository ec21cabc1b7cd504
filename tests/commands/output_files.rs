//! `verify --output-file`.

use crate::support::Folder;

/// Its first argument is added to what only a device computes, and a second makes it wait for ever.
const WRITER: &str = "program writer
  use openacc
  real(8) :: a(6), error
  character(20) :: word
  call get_command_argument(1, word)
  read (word, *) error
  if (acc_get_device_type() == acc_device_host) error = 0
  !$acc parallel loop
  do i = 1, 6
    a(i) = i + merge(error, 0d0, i == 4)
  end do
  open (1, file='log.txt', position='append')
  write (1, '(es24.16)') a
  close (1)
  open (2, file='out/field_1.bin', form='unformatted')
  write (2) 6
  write (2) 6, a
  close (2)
  do while (command_argument_count() > 1)
    call sleep(1)
  end do
end
";

#[test]
fn named_files_are_compared_and_the_users_are_kept() {
    let folder = Folder::with(&[("a.f90", WRITER), ("log.txt", "mine\n"), ("out/field_0.bin", "old")]);
    let verify = |rest: &str| folder.run(&format!("accport verify --target cpu --kernel-flags -O0 a.f90 {rest}"));
    let both = "--output-file log.txt --output-file 'out/*.bin'";
    verify(&format!("{both} --keep kept -- 1e-13")).exits(1).says("byte 29 of record 2 of out/field_1.bin differs");
    assert_eq!(folder.run("cat kept/{original,translated}/files/log.txt | wc -l").stdout, "14\n");
    verify(&format!("{both} --binary-as real64 -- 1e-13"))
        .exits(0)
        .says("wrote the same 2 files, but for rounding in 2");
    verify(&format!("{both} -- 0.5")).exits(1).says("line 5 of log.txt differs").says("4.5000");
    let run = verify("--output-file out --output-file ./log.txt --ignore E --binary-as real64 -- 0.5");
    run.exits(1).says("as real64 number 4: 4.0 and 4.5");
    verify(&format!("{both} --output-file out/field_0.bin -- 0"))
        .exits(1)
        .says("neither program wrote out/field_0.bin");

    let interrupt = "until [ -e out/field_1.bin ]; do sleep 0.1; done; kill $!; wait $!";
    verify(&format!("{both} -- 0 wait & {interrupt}")).exits(130);
    assert_eq!(folder.run("cat log.txt; ls -A out; ls -A").stdout, "mine\nfield_0.bin\na.f90\nkept\nlog.txt\nout\n");
}

// The flame graph's script, as a C string.
  .section .rodata
  .global strata_flame_script
strata_flame_script:
  .incbin "flamegraph.js"
  .byte 0

  .section .note.GNU-stack, "", @progbits

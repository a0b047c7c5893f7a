//! Object files from elsewhere that join a link.

#[derive(Debug, Default)]
pub struct Foreign<'a> {
    /// Each has passed [`check_object`].
    pub objects: Vec<&'a [u8]>,
    pub exports: Vec<Export>,
}

/// A function that the objects may call. It takes no argument on the stack, so C's convention fits it.
#[derive(Debug)]
pub struct Export {
    pub c_name: String,
    /// Its link name.
    pub function: String,
}

/// Says why `bytes` cannot join a link. A linker would read any other file as a script.
pub fn check_object(bytes: &[u8]) -> Result<(), &'static str> {
    const ELF_64_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";
    const RELOCATABLE_X86_64: &[u8] = &[1, 0, 62, 0];
    let is_object = bytes.starts_with(ELF_64_LITTLE_ENDIAN) && bytes.get(16..20) == Some(RELOCATABLE_X86_64);
    if is_object { Ok(()) } else { Err("is not a relocatable ELF object for x86-64") }
}

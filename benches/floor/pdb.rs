//! The yardstick for PDBs: pdb2 parses every type record once, and keeps nothing.

use pdb::FallibleIterator;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: pdb-floor FILE.pdb")?;
    let mut file = pdb::PDB::open(std::fs::File::open(path)?)?;
    let types = file.type_information()?;
    println!("{} records", types.iter().filter(|record| Ok(record.parse().is_ok())).count()?);
    Ok(())
}

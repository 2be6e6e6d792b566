"""Write a formatted document in another language, given its translation as plain text.

`job` runs these steps in order. `sides` lays both texts out, and has their sentences paired.
`paragraphs` decides which paragraphs correspond, and `pieces` cuts those into sentences. `codes`
puts each sentence's codes into its translation, and `assembling` makes whole blocks of the results.
"""
